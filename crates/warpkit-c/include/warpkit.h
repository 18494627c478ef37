// warpkit: reduce, scan, sort, top-k and token sampling on NVIDIA GPUs. Link with -lwarpkit_c.
//
// A function that takes arrays enqueues its work on the stream and does not wait, so it can be
// captured in a CUDA graph. The arrays lie in the memory of the stream's device, are aligned for
// their dtypes, and stay valid until the work is done. An array of no items may be NULL. Outputs
// are packed, row after row, and overlap nothing else in the call.
//
// Start a struct as zeros, and set its `struct_size` to its `sizeof`. Later releases add fields at
// the end, for which zero means what it means now.

#ifndef WARPKIT_H
#define WARPKIT_H

#include <stddef.h>
#include <stdint.h>

// What a `CUstream` or a `cudaStream_t` points to.
typedef struct CUstream_st CUstream_st;

// A stream of yours, or the CPU, with the scratch that calls on it reuse. Threads may share it.
typedef struct warpkit_stream warpkit_stream;

// How a call ended. Later releases may add failures, so compare it with `WARPKIT_OK`.
typedef uint32_t warpkit_status;

// The type of an array's items.
typedef uint32_t warpkit_dtype;

// An input. Each row is treated as a sequence of its own, so a plain array is one row.
typedef struct warpkit_rows {
  // `sizeof(warpkit_rows)`
  size_t struct_size;
  // The first item of the first row.
  const void *data;
  // The type of the items.
  warpkit_dtype dtype;
  // Zero.
  uint32_t reserved;
  // The number of rows.
  size_t count;
  // The items in each row.
  size_t width;
  // The items from the start of a row to that of the next. Zero stands for `width`,
  // so rows cannot be broadcast.
  size_t stride;
} warpkit_rows;

// What `warpkit_reduce` gives for a row.
typedef uint32_t warpkit_reduction;

// What `warpkit_scan` gives for an item. Dtypes are as for `WARPKIT_SUM`.
typedef uint32_t warpkit_scan_kind;

// Which items come first. NaN is greater than any number.
typedef uint32_t warpkit_direction;

// The order in which temperature and the filters apply.
typedef uint32_t warpkit_sampling_order;

// The settings of each row of logits. Their values lie on the device, so a replayed graph reads
// them afresh. A setting that is NULL is off.
typedef struct warpkit_sampling {
  // `sizeof(warpkit_sampling)`
  size_t struct_size;
  // For all rows.
  warpkit_sampling_order order;
  // Zero.
  uint32_t reserved;
  // Required. A row's random numbers come from its seed and its position.
  const uint64_t *seeds;
  // Required. Raise it for each token.
  const uint64_t *positions;
  // What divides the logits. Zero takes the best token.
  const float *temperature;
  // Keeps this many of the best tokens. Zero keeps all.
  const uint32_t *top_k;
  // Keeps the fewest of the best tokens whose probabilities reach this.
  const float *top_p;
  // Keeps the tokens whose probability is at least this share of the best one's.
  const float *min_p;
  // Words of 32 bits: bit `v % 32` of word `v / 32` allows token `v`.
  const struct warpkit_rows *mask;
  // Distinct tokens, whose logits get `biases`. A negative one is padding.
  const struct warpkit_rows *biased_tokens;
  // What to add, in the same shape.
  const struct warpkit_rows *biases;
  // The tokens that penalties count: the prompt, and then the output. It needs both lengths.
  const struct warpkit_rows *history;
  // The tokens of the prompt.
  const uint32_t *prompt_lens;
  // The tokens of the prompt and the output.
  const uint32_t *lens;
  // Divides the positive logits of tokens in the history, and multiplies the negative ones.
  const float *repetition_penalty;
  // Comes off a logit once for each use of its token in the output.
  const float *frequency_penalty;
  // Comes off a logit if its token is in the output.
  const float *presence_penalty;
} warpkit_sampling;

// What became of a row. Any but the first leaves it the token -1, and the other rows as they would be.
typedef uint8_t warpkit_row_status;

// A `warpkit_status`: it succeeded.
#define WARPKIT_OK 0

// A `warpkit_status`: an argument was refused.
#define WARPKIT_INVALID_ARGUMENT 1

// A `warpkit_status`: there is no such GPU, no driver, or one of them is too old.
#define WARPKIT_NO_DEVICE 2

// A `warpkit_status`: the device has no room for the scratch.
#define WARPKIT_OUT_OF_MEMORY 3

// A `warpkit_status`: the CUDA driver refused a call.
#define WARPKIT_DRIVER_ERROR 4

// A `warpkit_status`: earlier work on the stream failed, and its outputs are unspecified.
#define WARPKIT_FAULT 5

// A `warpkit_status`: a bug in warpkit.
#define WARPKIT_INTERNAL_ERROR 6

// A `warpkit_dtype`: `uint8_t`
#define WARPKIT_U8 1

// A `warpkit_dtype`: `int8_t`
#define WARPKIT_I8 2

// A `warpkit_dtype`: `uint16_t`
#define WARPKIT_U16 3

// A `warpkit_dtype`: `int16_t`
#define WARPKIT_I16 4

// A `warpkit_dtype`: `uint32_t`
#define WARPKIT_U32 5

// A `warpkit_dtype`: `int32_t`
#define WARPKIT_I32 6

// A `warpkit_dtype`: `uint64_t`
#define WARPKIT_U64 7

// A `warpkit_dtype`: `int64_t`
#define WARPKIT_I64 8

// A `warpkit_dtype`: `__half`
#define WARPKIT_F16 9

// A `warpkit_dtype`: `__nv_bfloat16`
#define WARPKIT_BF16 10

// A `warpkit_dtype`: `float`
#define WARPKIT_F32 11

// A `warpkit_dtype`: `double`
#define WARPKIT_F64 12

// A `warpkit_direction`: the least.
#define WARPKIT_ASCENDING 0

// A `warpkit_direction`: the greatest.
#define WARPKIT_DESCENDING 1

// A `warpkit_reduction`: its sum. Floats keep their dtype, and 16-bit ones are added as `float`. Integers go to any integer
// dtype, and wrap there.
#define WARPKIT_SUM 1

// A `warpkit_reduction`: its least item, or NaN if it has one, in the items' dtype.
#define WARPKIT_MIN 2

// A `warpkit_reduction`: its greatest item, or NaN if it has one, in the items' dtype.
#define WARPKIT_MAX 3

// A `warpkit_reduction`: the first index of its `WARPKIT_MIN`, in any integer dtype that holds it.
#define WARPKIT_ARGMIN 4

// A `warpkit_reduction`: the first index of its `WARPKIT_MAX`, in any integer dtype that holds it.
#define WARPKIT_ARGMAX 5

// A `warpkit_scan_kind`: the sum of its row up to and with it.
#define WARPKIT_INCLUSIVE_SUM 1

// A `warpkit_scan_kind`: the sum of the items before it in its row.
#define WARPKIT_EXCLUSIVE_SUM 2

// A `warpkit_sampling_order`: temperature, min-p, top-k, and then top-p of what is left, as in vLLM.
#define WARPKIT_SAMPLING_TOP_K_FIRST 0

// A `warpkit_sampling_order`: temperature, and then what top-k, top-p and min-p each keep of the whole row, as in SGLang.
#define WARPKIT_SAMPLING_JOINT 1

// A `warpkit_sampling_order`: top-k, top-p of what is left, min-p, and then temperature, as in llama.cpp.
#define WARPKIT_SAMPLING_TEMPERATURE_LAST 2

// A `warpkit_row_status`: it has a token.
#define WARPKIT_ROW_SAMPLED 0

// A `warpkit_row_status`: every token is masked, or has the logit -inf.
#define WARPKIT_ROW_DEAD 1

// A `warpkit_row_status`: a token that is not masked has the logit NaN or +inf.
#define WARPKIT_ROW_POISONED 2

// A `warpkit_row_status`: one of its settings is out of range.
#define WARPKIT_ROW_INVALID_SETTING 3

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The release of the library that is loaded, such as "0.1.0". The text lasts for ever.
const char *warpkit_version(void);

// Why this thread's last failed call failed, in UTF-8. It is never NULL, and lasts until the
// thread's next failure.
const char *warpkit_last_error(void);

// Wraps `handle`, a stream in the primary context of GPU number `device`. It may be NULL for the
// default stream, or `CU_STREAM_PER_THREAD`. Close the wrapper before you destroy the stream.
// On a failure, `*stream` is NULL.
warpkit_status warpkit_stream_open_cuda(int device,
                                        struct CUstream_st *handle,
                                        struct warpkit_stream **stream);

// Opens a stream of the CPU, which takes host memory, gives the same bits as a GPU, and runs work
// during the call. On a failure, `*stream` is NULL.
warpkit_status warpkit_stream_open_cpu(struct warpkit_stream **stream);

// Frees the wrapper, or does nothing for NULL. Its work goes on, and graphs that hold its work stay
// valid. Do not call it during a capture of the stream.
warpkit_status warpkit_stream_close(struct warpkit_stream *stream);

// Blocks until the stream's work is done, and returns its first failure. A capture refuses it.
warpkit_status warpkit_stream_wait(const struct warpkit_stream *stream);

// Returns and clears the first failure of the stream's finished work. It never blocks.
warpkit_status warpkit_stream_check(const struct warpkit_stream *stream);

// Gives the scratch that the stream's device keeps for reuse back to the driver. It may block.
warpkit_status warpkit_stream_trim(const struct warpkit_stream *stream);

// Writes one value for each row to `out`. Only a sum takes rows of no items.
warpkit_status warpkit_reduce(const struct warpkit_stream *stream,
                              const struct warpkit_rows *items,
                              warpkit_reduction reduction,
                              void *out,
                              warpkit_dtype out_dtype);

// Writes one value for each item to `out`.
warpkit_status warpkit_scan(const struct warpkit_stream *stream,
                            const struct warpkit_rows *items,
                            warpkit_scan_kind kind,
                            void *out,
                            warpkit_dtype out_dtype);

// Writes each row, sorted, to `out`, which has the items' dtype. Equal items keep their order,
// and their bits.
warpkit_status warpkit_sort(const struct warpkit_stream *stream,
                            const struct warpkit_rows *items,
                            warpkit_direction direction,
                            void *out);

// Writes the indices that sort each row, in any integer dtype that holds them. Equal items keep
// their order in both directions, and -0 equals +0.
warpkit_status warpkit_argsort(const struct warpkit_stream *stream,
                               const struct warpkit_rows *items,
                               warpkit_direction direction,
                               void *indices,
                               warpkit_dtype index_dtype);

// Sorts `len` keys where they lie, in the order of `warpkit_sort`.
warpkit_status warpkit_sort_keys(const struct warpkit_stream *stream,
                                 void *keys,
                                 warpkit_dtype key_dtype,
                                 size_t len,
                                 warpkit_direction direction);

// Sorts `len` keys where they lie, in the order of `warpkit_argsort`, and moves a value with each.
warpkit_status warpkit_sort_pairs(const struct warpkit_stream *stream,
                                  void *keys,
                                  warpkit_dtype key_dtype,
                                  void *values,
                                  warpkit_dtype value_dtype,
                                  size_t len,
                                  warpkit_direction direction);

// Writes the first `k` indices of each row that `warpkit_argsort` would give, and their items to
// `values`. So `WARPKIT_DESCENDING` gives the greatest. `k` is at most the width of a row.
warpkit_status warpkit_top_k(const struct warpkit_stream *stream,
                             const struct warpkit_rows *items,
                             size_t k,
                             warpkit_direction direction,
                             void *values,
                             void *indices,
                             warpkit_dtype index_dtype);

// Draws a token from each row of `WARPKIT_F32`, `WARPKIT_BF16` or `WARPKIT_F16` logits, of 1 to 2^20
// tokens. It depends only on that row's logits and settings. `statuses` may be NULL.
warpkit_status warpkit_sample(const struct warpkit_stream *stream,
                              const struct warpkit_rows *logits,
                              const struct warpkit_sampling *sampling,
                              int32_t *tokens,
                              warpkit_row_status *statuses);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WARPKIT_H */
// Made by scripts/c_header.sh, from sources with the checksum 1855002641 47404.
