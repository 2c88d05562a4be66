/*
 * The little of the CUDA driver that a copy needs. It is only for a child process: the driver may hang, and it lets go
 * of the GPU when that process ends. Each function returns NULL, or what went wrong.
 */
#pragma once

#include "util/macro.h"

#define CUDA_NO_LIBRARY "cannot load libcuda.so.1"

/* Starts the driver on that GPU, and takes so many bytes of its memory. With a UUID, no other GPU is opened. */
const char *cuda_open(const char *address, const char *uuid, size_t size);
const char *cuda_pin(void *buffer, size_t size);
const char *cuda_unpin(void *buffer);
/* Copies between a pinned buffer and those bytes, and returns when the copy is done. */
const char *cuda_copy(void *buffer, size_t size, bool to_gpu);
