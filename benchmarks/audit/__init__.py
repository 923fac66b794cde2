"""Generated campaigns with a known truth, played through every verb and checked for what must always hold.

features    the table of what a campaign may combine; every key of the campaign file has an entry
generator   from a seed to a case: a campaign file, its true process and its earlier runs
truth       the true process, and the runs that a lab would get from it
readings    what the cells of a run prove, worked out without nextrun
twins       the same campaign in another row order, other units or other names
player      asks nextrun everything, through its public interface only
invariants  what must always hold
claims      what should hold about as often as nextrun says
"""
