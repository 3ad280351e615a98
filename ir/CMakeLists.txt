mote_layer(ir mote_diagnostics mote_llvm)
