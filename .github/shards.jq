# From `loadercheck list --json` to the nightly jobs: a name, a tox environment and its arguments.
# Jobs on a locked release share a cache. Old releases would not fit in a repository's 10 GB.
[
  (.backends[].name | {
    name: .,
    cache: .,
    tox: "nightly",
    arguments: "--backend \(.) --workers 0,1,2,4,8 --start-method all"
  }),
  # The newest dgl does not import beside our torch.
  (.backends[].name | select(. != "dgl") | {
    name: "newest-\(.)",
    tox: "nightly",
    arguments: "--backend \(.) --newest"
  }),
  (.backends[].name | select(. != "faulty" and . != "dgl") | {
    name: "explore-\(.)",
    cache: .,
    tox: "explore",
    arguments: "--backend \(.) --seconds 600"
  }),
  ([.reproducers[].proofs[].backend] | unique[] | {
    name: "proofs-\(.)",
    tox: "history",
    arguments: "--backend \(.)"
  })
]
