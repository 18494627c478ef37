// The best two of each row, and a sort in place, on the CPU.

#include <stdio.h>
#include <stdlib.h>
#include <warpkit.h>

static void check(warpkit_status status) {
    if (status != WARPKIT_OK) {
        fprintf(stderr, "error: %s\n", warpkit_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    warpkit_stream *stream;
    check(warpkit_stream_open_cpu(&stream));

    float scores[] = {0.1f, 0.7f, 0.2f, 0.5f, 0.1f, 0.4f}, best[4];
    uint32_t places[4];
    warpkit_rows rows = {.struct_size = sizeof rows, .data = scores, .dtype = WARPKIT_F32,
                         .count = 2, .width = 3};
    check(warpkit_top_k(stream, &rows, 2, WARPKIT_DESCENDING, best, places, WARPKIT_U32));
    check(warpkit_sort_keys(stream, scores, WARPKIT_F32, 6, WARPKIT_ASCENDING));
    check(warpkit_stream_wait(stream));

    printf("best: %u %u, %u %u\n", places[0], places[1], places[2], places[3]);
    printf("range: %g to %g\n", scores[0], scores[5]);
    check(warpkit_stream_close(stream));
    return EXIT_SUCCESS;
}
