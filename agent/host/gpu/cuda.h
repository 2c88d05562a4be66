/*
 * The few calls of the CUDA driver that copying to and from a GPU needs. Use them only in a child process: the driver
 * may hang, and it lets go of the GPU only when the process ends. Each function returns what went wrong, or NULL.
 */
#pragma once

#include "util/macro.h"

#define CUDA_NO_LIBRARY "cannot load libcuda.so.1"

/* Starts the driver on that GPU, and allocates `size` bytes of its memory. With a UUID, no other GPU is opened. */
const char *cuda_open(const char *address, const char *uuid, size_t size);
const char *cuda_pin(void *buffer, size_t size);
const char *cuda_unpin(void *buffer);
/* Copies between a pinned buffer and the memory that cuda_open() allocated, and returns when the copy is done. */
const char *cuda_copy(void *buffer, size_t size, bool to_gpu);
