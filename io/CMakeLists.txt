mote_layer(io PUBLIC mote_diagnostics)
