mote_test(tempering mote_api mote_kernels)
