mote_test(inference mote_inference mote_api)
