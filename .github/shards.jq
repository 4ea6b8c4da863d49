# From `loadercheck list --json` to the nightly jobs: a name, a tox environment and its arguments.
[
  (.backends[].name | {
    name: .,
    tox: "nightly",
    arguments: "--backend \(.) --workers 0,1,2,4,8 --start-method all"
  }),
  (.backends[].name | {
    name: "newest-\(.)",
    tox: "nightly",
    arguments: "--backend \(.) --newest"
  }),
  (.backends[].name | select(. != "faulty" and . != "dgl") | {
    name: "explore-\(.)",
    tox: "explore",
    arguments: "--backend \(.) --seconds 600"
  }),
  ([.reproducers[].proofs[].backend] | unique[] | {
    name: "proofs-\(.)",
    tox: "history",
    arguments: "--backend \(.)"
  })
]
