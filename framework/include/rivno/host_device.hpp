// Marks a function for both the CPU and the GPU, in a way that every compiler accepts.
#pragma once

#ifdef __CUDACC__
#define RIVNO_HOST_DEVICE __host__ __device__
#else
#define RIVNO_HOST_DEVICE
#endif
