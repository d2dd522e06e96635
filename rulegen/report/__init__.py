"""Rules, their scores and trees as HTML: one page to hand over, or a cell of a notebook."""
