mote_layer(api PRIVATE mote_inference mote_io)
