from elgraph.linker.cache import BatchCache


def test_the_cache_answers_more_than_it_holds_and_drops_the_least_recently_used():
    loads = []
    cache = BatchCache(lambda keys: loads.append(keys) or [-key for key in keys], 10)
    assert cache.get(range(30)) == {key: -key for key in range(30)}
    assert cache.get([29, 0, 0]) == {29: -29, 0: 0}
    assert loads[1:] == [[0]]
