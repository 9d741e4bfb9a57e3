"""`tf2iree reduce`: shrinks a module for as long as it shows the same fault."""
