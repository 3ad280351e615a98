mote_test(gradients mote_api)
