mote_test(series mote_api mote_inference)
