mote_test(frontend mote_frontend)
