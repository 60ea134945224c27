package main

// printTree prints each root and what hangs from it. Visit is called in the order of the lines.
func printTree[N any](out *stream, roots []N, visit func(N) (label string, children []N)) {
	var walk func(node N, branch, indent string)
	walk = func(node N, branch, indent string) {
		label, children := visit(node)
		out.line("%s%s", branch, label)
		for i, child := range children {
			if i < len(children)-1 {
				walk(child, indent+"├─ ", indent+"│  ")
			} else {
				walk(child, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, root := range roots {
		walk(root, "", "")
	}
}
