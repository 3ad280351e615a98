mote_test(ir mote_kernels mote_test_programs)
