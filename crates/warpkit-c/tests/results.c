// Every function against a sequential reference. With ON_GPU, it runs on a stream of the caller's,
// between the caller's own copies, and then as a graph that the caller has captured.

#include "expect.h"

enum { COUNT = 3, WIDTH = 5000, STRIDE = 5003, LEN = COUNT * WIDTH, K = 7, DTYPES = 12 };

typedef struct {
    float items[COUNT * STRIDE];
    float sums[COUNT], least[COUNT], greatest[COUNT];
    int64_t argmin[COUNT], argmax[COUNT];
    float inclusive[LEN], exclusive[LEN], sorted[LEN], best[COUNT * K];
    uint32_t order[LEN], places[COUNT * K];
    int32_t keys[WIDTH], paired_keys[WIDTH], paired_values[WIDTH];
    uint64_t words[DTYPES][4], argmax_of_words[DTYPES];

    float logits[COUNT][4], zeros[COUNT], biases[COUNT], penalties[COUNT];
    uint64_t seeds[COUNT];
    uint32_t ones[COUNT], no_prompt[COUNT], mask[COUNT];
    int32_t biased[COUNT], history[COUNT], tokens[COUNT], edited_tokens[COUNT];
    warpkit_row_status statuses[COUNT];
} Memory;

static Memory host;
static const size_t SIZES[DTYPES] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};

// Whole numbers, so that sums are exact, with many ties.
static float item(int round, int row, int at) {
    return (float)((at * 7919 + row * 31 + round * 57) % 201 - 100);
}

static void prepare(int round) {
    host = (Memory){
        .logits = {{4, 3, 2, 1}, {4, 3, 2, 1}, {4, 3, 2, 1}},
        .ones = {1, 1, 1},
        .mask = {0xe, 0xf, 0},
        .biased = {3, -1, -1},
        .biases = {9},
        .penalties = {0, 5, 0},
    };
    for (int at = 0; at < COUNT * STRIDE; at++) {
        host.items[at] = at % STRIDE < WIDTH ? item(round, at / STRIDE, at % STRIDE) : 1e9f;
    }
    for (int at = 0; at < WIDTH; at++) {
        host.keys[at] = host.paired_keys[at] = (int32_t)item(round, 0, at);
        host.paired_values[at] = at;
    }
    // After a zero, items whose top bytes tell unsigned, signed and float dtypes apart: the greatest
    // is the second, the third, and then the fourth, a NaN.
    for (int dtype = 0; dtype < DTYPES; dtype++) {
        uint8_t *bytes = (uint8_t *)host.words[dtype];
        size_t size = SIZES[dtype];
        int is_float = dtype + 1 >= WARPKIT_F16;
        bytes[2 * size - 1] = 0x90, bytes[3 * size - 1] = 0x10;
        memset(bytes + 3 * size, is_float ? 0xff : 0, size);
    }
}

static void enqueue(const warpkit_stream *stream, Memory *m) {
    const warpkit_rows *rows = ROWS(m->items, WARPKIT_F32, COUNT, WIDTH, STRIDE);
    OK(warpkit_reduce(stream, rows, WARPKIT_SUM, m->sums, WARPKIT_F32));
    OK(warpkit_reduce(stream, rows, WARPKIT_MIN, m->least, WARPKIT_F32));
    OK(warpkit_reduce(stream, rows, WARPKIT_MAX, m->greatest, WARPKIT_F32));
    OK(warpkit_reduce(stream, rows, WARPKIT_ARGMIN, m->argmin, WARPKIT_I64));
    OK(warpkit_reduce(stream, rows, WARPKIT_ARGMAX, m->argmax, WARPKIT_I64));
    OK(warpkit_scan(stream, rows, WARPKIT_INCLUSIVE_SUM, m->inclusive, WARPKIT_F32));
    OK(warpkit_scan(stream, rows, WARPKIT_EXCLUSIVE_SUM, m->exclusive, WARPKIT_F32));
    OK(warpkit_sort(stream, rows, WARPKIT_DESCENDING, m->sorted));
    OK(warpkit_argsort(stream, rows, WARPKIT_DESCENDING, m->order, WARPKIT_U32));
    OK(warpkit_top_k(stream, rows, K, WARPKIT_DESCENDING, m->best, m->places, WARPKIT_U32));
    OK(warpkit_sort_keys(stream, m->keys, WARPKIT_I32, WIDTH, WARPKIT_ASCENDING));
    OK(warpkit_sort_pairs(stream, m->paired_keys, WARPKIT_I32, m->paired_values, WARPKIT_I32, WIDTH,
                          WARPKIT_DESCENDING));
    for (int dtype = 0; dtype < DTYPES; dtype++) {
        OK(warpkit_reduce(stream, ROWS(m->words[dtype], dtype + 1, 1, 4, 0), WARPKIT_ARGMAX,
                          &m->argmax_of_words[dtype], WARPKIT_U64));
    }

    const warpkit_rows *logits = ROWS(m->logits, WARPKIT_F32, COUNT, 4, 0);
    warpkit_sampling sampling = {sizeof sampling, .seeds = m->seeds, .positions = m->seeds,
                                 .top_k = m->ones, .mask = ROWS(m->mask, WARPKIT_U32, COUNT, 1, 0)};
    OK(warpkit_sample(stream, logits, &sampling, m->tokens, m->statuses));
    sampling = (warpkit_sampling){
        sizeof sampling, .seeds = m->seeds, .positions = m->seeds, .temperature = m->zeros,
        .biased_tokens = ROWS(m->biased, WARPKIT_I32, COUNT, 1, 0),
        .biases = ROWS(m->biases, WARPKIT_F32, COUNT, 1, 0),
        .history = ROWS(m->history, WARPKIT_I32, COUNT, 1, 0),
        .prompt_lens = m->no_prompt, .lens = m->ones, .presence_penalty = m->penalties};
    OK(warpkit_sample(stream, logits, &sampling, m->edited_tokens, NULL));
}

static void verify_row(int round, int row) {
    int first = row * WIDTH, rank = 0, argmin = 0;
    float sum = 0;
    for (int at = 0; at < WIDTH; at++) {
        EXPECT(host.exclusive[first + at] == sum);
        sum += item(round, row, at);
        EXPECT(host.inclusive[first + at] == sum);
        argmin = item(round, row, at) < item(round, row, argmin) ? at : argmin;
    }
    EXPECT(host.sums[row] == sum);
    EXPECT(host.argmin[row] == argmin && host.least[row] == item(round, row, argmin));

    for (int value = 100; value >= -100; value--) {
        for (int at = 0; at < WIDTH; at++) {
            if (item(round, row, at) != value) continue;
            EXPECT(host.sorted[first + rank] == value && host.order[first + rank] == (uint32_t)at);
            EXPECT(rank > 0 || (host.greatest[row] == value && host.argmax[row] == at));
            EXPECT(rank >= K || host.best[row * K + rank] == value);
            EXPECT(rank >= K || host.places[row * K + rank] == (uint32_t)at);
            EXPECT(row > 0 || host.keys[WIDTH - 1 - rank] == value);
            EXPECT(row > 0 || (host.paired_keys[rank] == value && host.paired_values[rank] == at));
            rank++;
        }
    }
}

static void verify(int round) {
    for (int row = 0; row < COUNT; row++) verify_row(round, row);
    static const uint64_t GREATEST[DTYPES] = {1, 2, 1, 2, 1, 2, 1, 2, 3, 3, 3, 3};
    EXPECT(!memcmp(host.argmax_of_words, GREATEST, sizeof GREATEST));
    EXPECT(!memcmp(host.tokens, (int32_t[]){1, 0, -1}, sizeof host.tokens));
    EXPECT(host.statuses[1] == WARPKIT_ROW_SAMPLED && host.statuses[2] == WARPKIT_ROW_DEAD);
    EXPECT(!memcmp(host.edited_tokens, (int32_t[]){3, 1, 0}, sizeof host.edited_tokens));
}

#ifdef ON_GPU
#include <cuda_runtime_api.h>

#define CUDA(call) EXPECT((call) == cudaSuccess)

// Without `graph`, the calls are made anew. A long memset holds the inputs back.
static void run(int round, cudaStream_t mine, warpkit_stream *stream, cudaGraphExec_t graph, Memory *m) {
    static void *ballast, *pinned;
    if (!ballast) CUDA(cudaMalloc(&ballast, 1 << 30) || cudaMallocHost(&pinned, sizeof host));
    prepare(round);
    memcpy(pinned, &host, sizeof host);
    for (int i = 0; i < 100; i++) CUDA(cudaMemsetAsync(ballast, i, 1 << 30, mine));
    CUDA(cudaMemcpyAsync(m, pinned, sizeof host, cudaMemcpyHostToDevice, mine));
    if (graph) {
        CUDA(cudaGraphLaunch(graph, mine));
    } else {
        enqueue(stream, m);
    }
    CUDA(cudaMemcpyAsync(&host, m, sizeof host, cudaMemcpyDeviceToHost, mine));
    CUDA(cudaStreamSynchronize(mine));
    verify(round);
}

int main(void) {
    Memory *memory;
    cudaStream_t streams[] = {NULL, cudaStreamPerThread, NULL};
    CUDA(cudaStreamCreateWithFlags(&streams[0], cudaStreamNonBlocking));
    CUDA(cudaMalloc((void **)&memory, sizeof *memory));
    for (int kind = 0; kind < 3; kind++) {
        cudaStream_t mine = streams[kind];
        warpkit_stream *stream;
        cudaGraph_t graph;
        cudaGraphExec_t replay = NULL;
        OK(warpkit_stream_open_cuda(0, mine, &stream));
        // CUDA cannot capture its default stream. The first capture also compiles every kernel.
        if (mine) {
            CUDA(cudaStreamBeginCapture(mine, cudaStreamCaptureModeGlobal));
            enqueue(stream, memory);
            REFUSED(warpkit_stream_wait(stream), "cannot be captured");
            CUDA(cudaStreamEndCapture(mine, &graph));
            CUDA(cudaGraphInstantiateWithFlags(&replay, graph, 0));
        }
        for (int round = 0; round < 2; round++) run(round, mine, stream, NULL, memory);
        OK(warpkit_stream_check(stream));
        OK(warpkit_stream_trim(stream));
        OK(warpkit_stream_close(stream));
        for (int round = 2; replay && round < 4; round++) run(round, mine, NULL, replay, memory);
    }
    return EXIT_SUCCESS;
}
#else
int main(void) {
    warpkit_stream *stream;
    OK(warpkit_stream_open_cpu(&stream));
    prepare(0);
    enqueue(stream, &host);
    OK(warpkit_stream_wait(stream));
    verify(0);
    OK(warpkit_stream_trim(stream));
    OK(warpkit_stream_close(stream));
    return EXIT_SUCCESS;
}
#endif
