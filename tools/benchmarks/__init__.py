"""The benchmark behind tools/bench.

__main__ installs what is needed, runs `inside` in the private network, and renders the rows that it sends back.
Each group in `groups` is a generator of rows. A measurement raises Failure unless its work really succeeded.
"""
