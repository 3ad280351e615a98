// The same source as the host's, for nvcc.
#include "kernels/population/steps.cpp"
