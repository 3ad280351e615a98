mote_test(stan mote_api)
