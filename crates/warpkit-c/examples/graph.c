// Steps of decoding on a stream of your own: one capture of the sampler, replayed for each step.

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <warpkit.h>

enum { VOCABULARY = 32000 };

static void check(warpkit_status status) {
    if (status != WARPKIT_OK) {
        fprintf(stderr, "error: %s\n", warpkit_last_error());
        exit(EXIT_FAILURE);
    }
}

static void cuda(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "error: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

typedef struct {
    float logits[VOCABULARY], top_p;
    uint64_t seed, position;
    int32_t token;
} Request;

int main(void) {
    cudaStream_t mine;
    Request *request;
    cuda(cudaStreamCreateWithFlags(&mine, cudaStreamNonBlocking));
    cuda(cudaMalloc((void **)&request, sizeof *request));

    warpkit_stream *stream;
    check(warpkit_stream_open_cuda(0, mine, &stream));
    warpkit_rows logits = {.struct_size = sizeof logits, .data = request->logits,
                           .dtype = WARPKIT_F32, .count = 1, .width = VOCABULARY};
    warpkit_sampling sampling = {.struct_size = sizeof sampling, .seeds = &request->seed,
                                 .positions = &request->position, .top_p = &request->top_p};

    cudaGraph_t graph;
    cudaGraphExec_t step;
    cuda(cudaStreamBeginCapture(mine, cudaStreamCaptureModeGlobal));
    check(warpkit_sample(stream, &logits, &sampling, &request->token, NULL));
    cuda(cudaStreamEndCapture(mine, &graph));
    cuda(cudaGraphInstantiateWithFlags(&step, graph, 0));

    // In place of a model, each step raises one logit far above the rest.
    static Request on_host = {.top_p = 0.9f, .seed = 42};
    printf("tokens:");
    for (int position = 1; position <= 3; position++) {
        on_host.position = position;
        on_host.logits[1000 * position] = 30.0f * position;
        cuda(cudaMemcpyAsync(request, &on_host, sizeof on_host, cudaMemcpyHostToDevice, mine));
        cuda(cudaGraphLaunch(step, mine));
        cuda(cudaMemcpyAsync(&on_host.token, &request->token, sizeof on_host.token,
                             cudaMemcpyDeviceToHost, mine));
        check(warpkit_stream_wait(stream));
        printf(" %d", on_host.token);
    }
    printf("\n");

    check(warpkit_stream_close(stream));
    cuda(cudaGraphExecDestroy(step));
    cuda(cudaGraphDestroy(graph));
    cuda(cudaFree(request));
    cuda(cudaStreamDestroy(mine));
    return EXIT_SUCCESS;
}
