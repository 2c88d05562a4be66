/* Where the NVIDIA driver's libraries are. */
#pragma once

#define NVIDIA_ROOT_VARIABLE "HOSTTUNE_NVIDIA_ROOT"
#define NVIDIA_OPERATOR_ROOT "/run/nvidia/driver"

/* Loads one of the libraries, such as libcuda.so.1. Returns dlopen()'s handle, or NULL if it is not installed. */
void *nvidia_library_open(const char *name);
