mote_test(api mote_api)
