// Compiled to one cubin for each FACTOR: different codes under one name.
extern "C" __global__ void work(int* value) { *value *= FACTOR; }
