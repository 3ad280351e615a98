mote_layer(analysis mote_ir)
