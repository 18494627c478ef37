// Bad arguments get a status and a message, and nothing is written.

#include "expect.h"

static warpkit_stream *stream;
static float items[8] = {3, 1, 2, 0}, out[8];
static uint32_t indices[8];

static warpkit_status sum(const void *rows) {
    return warpkit_reduce(stream, rows, WARPKIT_SUM, out, WARPKIT_F32);
}

static void streams(void) {
    warpkit_stream *other = stream;
    REFUSED(warpkit_stream_open_cpu(NULL), "`stream` is NULL");
    REFUSED(warpkit_stream_open_cuda(-1, NULL, &other), "negative");
    EXPECT(other == NULL);
    EXPECT(warpkit_stream_open_cuda(9999, NULL, &other) == WARPKIT_NO_DEVICE);
    REFUSED(warpkit_stream_wait(NULL), "`stream` is NULL");
    REFUSED(warpkit_stream_check(NULL), "`stream` is NULL");
    REFUSED(warpkit_stream_trim(NULL), "`stream` is NULL");
    REFUSED(warpkit_sort_keys(NULL, items, WARPKIT_F32, 4, 0), "`stream` is NULL");
    OK(warpkit_stream_close(NULL));
}

static void pointers(void) {
    const warpkit_rows *row = ROWS(items, WARPKIT_F32, 1, 4, 0);
    REFUSED(sum(NULL), "`items` is NULL");
    REFUSED(sum((const char *)row + 1), "not aligned");
    REFUSED(sum(ROWS(NULL, WARPKIT_F32, 1, 4, 0)), "`items` is NULL");
    REFUSED(sum(ROWS((char *)items + 2, WARPKIT_F32, 1, 4, 0)), "not aligned to 4");
    REFUSED(warpkit_sort(stream, row, 0, NULL), "`out` is NULL");
    REFUSED(warpkit_sort(stream, row, 0, (char *)out + 1), "not aligned");
    REFUSED(warpkit_sort(stream, row, 0, items + 3), "`out` overlaps `items`");
    REFUSED(warpkit_top_k(stream, row, 2, 0, out, out + 1, WARPKIT_U32), "overlaps `values`");
    REFUSED(warpkit_sort_pairs(stream, items, WARPKIT_F32, NULL, WARPKIT_U8, 4, 0), "`values`");
    OK(warpkit_sort(stream, ROWS(NULL, WARPKIT_F32, 5, 0, 9), 0, NULL));
    OK(warpkit_sort_keys(stream, NULL, WARPKIT_F64, 0, 0));
}

static void tags(void) {
    const warpkit_rows *row = ROWS(items, WARPKIT_F32, 1, 4, 0);
    REFUSED(sum(ROWS(items, 0, 1, 4, 0)), "`items->dtype` is 0");
    REFUSED(warpkit_reduce(stream, row, WARPKIT_SUM, out, 13), "`out_dtype` is 13");
    REFUSED(warpkit_reduce(stream, row, 0, out, WARPKIT_F32), "`reduction` is 0");
    REFUSED(warpkit_reduce(stream, row, WARPKIT_SUM, out, WARPKIT_I32), "its output is");
    REFUSED(warpkit_scan(stream, row, 3, out, WARPKIT_F32), "`kind` is 3");
    REFUSED(warpkit_sort_keys(stream, items, WARPKIT_F32, 4, 2), "`direction` is 2");
    REFUSED(warpkit_argsort(stream, row, 0, out, WARPKIT_F32), "integers");
}

static void sizes(void) {
    static uint8_t bytes[300], narrow[300];
    REFUSED(sum(ROWS(items, WARPKIT_F32, 1, SIZE_MAX / 4 + 2, 0)), "address space");
    REFUSED(sum(ROWS(items, WARPKIT_F32, (size_t)1 << 32, (size_t)1 << 32, 1)), "address space");
    REFUSED(sum(ROWS(items, WARPKIT_F32, 2, 1, SIZE_MAX)), "address space");
    REFUSED(sum(ROWS((void *)(UINTPTR_MAX - 3), WARPKIT_F32, 1, 2, 0)), "address space");
    REFUSED(warpkit_sort_keys(stream, items, WARPKIT_F32, SIZE_MAX, 0), "address space");
    REFUSED(warpkit_top_k(stream, ROWS(items, WARPKIT_F32, 1, 4, 0), 5, 0, out, indices, WARPKIT_U32),
            "`k` is 5");
    REFUSED(warpkit_argsort(stream, ROWS(bytes, WARPKIT_U8, 1, 300, 0), 0, narrow, WARPKIT_U8), "299");
    REFUSED(warpkit_reduce(stream, ROWS(NULL, WARPKIT_F32, 1, 0, 0), WARPKIT_MIN, out, WARPKIT_F32),
            "empty");
}

static void settings(void) {
    const warpkit_rows *logits = ROWS(items, WARPKIT_F32, 1, 4, 0);
    uint64_t zero = 0;
    int32_t *token = (int32_t *)indices;
    warpkit_sampling good = {sizeof good, .seeds = &zero, .positions = &zero}, bad;
    REFUSED(warpkit_sample(stream, logits, NULL, token, NULL), "`sampling` is NULL");
    REFUSED(warpkit_sample(stream, logits, &good, NULL, NULL), "`tokens` is NULL");
    REFUSED(warpkit_sample(stream, ROWS(items, WARPKIT_I32, 1, 4, 0), &good, token, NULL), "logits");
#define REFUSED_WITH(change, words) \
    bad = good, bad.change;         \
    REFUSED(warpkit_sample(stream, logits, &bad, token, NULL), words)
    REFUSED_WITH(struct_size -= 8, "struct_size");
    REFUSED_WITH(reserved = 1, "reserved");
    REFUSED_WITH(order = 3, "`sampling->order` is 3");
    REFUSED_WITH(seeds = NULL, "`seeds` is NULL");
    REFUSED_WITH(presence_penalty = items, "`history` is NULL");
    REFUSED_WITH(biases = logits, "`biased_tokens` is NULL");
    REFUSED_WITH(mask = ROWS(items, WARPKIT_U32, 2, 1, 0), "rows of the mask");
}

static void structs_of_other_releases(void) {
    struct {
        warpkit_rows rows;
        uint64_t added;
    } later = {{sizeof later, items, WARPKIT_F32, 0, 1, 4, 0}, 1};
    REFUSED(sum(&later), "this release of warpkit lacks");
    later.added = 0, later.rows.reserved = 1;
    REFUSED(sum(&later), "reserved");
    later.rows.reserved = 0, later.rows.struct_size = 0;
    REFUSED(sum(&later), "struct_size");
    later.rows.struct_size = SIZE_MAX;
    REFUSED(sum(&later), "struct_size");

    EXPECT(items[0] == 3 && out[0] == 0 && indices[0] == 0);
    later.rows.struct_size = sizeof later;
    OK(sum(&later));
    EXPECT(out[0] == 6);
}

int main(void) {
    EXPECT(*warpkit_last_error() == '\0');
    OK(warpkit_stream_open_cpu(&stream));
    streams();
    pointers();
    tags();
    sizes();
    settings();
    structs_of_other_releases();
    OK(warpkit_stream_close(stream));
    return EXIT_SUCCESS;
}
