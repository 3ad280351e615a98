mote_test(analysis mote_analysis)
