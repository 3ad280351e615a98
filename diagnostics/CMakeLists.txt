mote_layer(diagnostics)
