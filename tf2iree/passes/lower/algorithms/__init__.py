"""What several families of rules share, and what is too long for one."""
