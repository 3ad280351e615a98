mote_test(inference mote_inference)
