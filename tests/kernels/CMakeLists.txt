mote_test(kernels mote_kernels)
