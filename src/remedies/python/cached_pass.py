from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files


class CachedPass(CustomGraphPass):
    def __call__(self, graph):
        return FUNCTION(graph)

    def uuid(self):
        return get_hash_for_files((__file__,), extra=NAME)
