// The same sources as the host's, for nvcc.
#include "kernels/population/paths.cpp"
#include "kernels/population/selection.cpp"
