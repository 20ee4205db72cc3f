"""Which entity each mention stands for. A wrong merge is worse than a missed one."""
