mote_layer(ir mote_frontend mote_diagnostics mote_llvm)
