package live

import (
	"encoding/json"
	"strings"
)

// placeless returns the JSON of plain data, made the same wherever its checkout is.
func placeless(value any, directory string) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only plain data is passed
	}
	return string(rebase(data, directory, "."))
}

// rebase changes the strings in JSON that are a directory, or begin with a path in it, to name another.
func rebase(data []byte, from, to string) []byte {
	opening := func(path string) string {
		quoted, _ := json.Marshal(path) // any string can be encoded
		return string(quoted[:len(quoted)-1])
	}
	if from == "" || from == to {
		return data
	}
	return []byte(strings.NewReplacer(opening(from)+`"`, opening(to)+`"`, opening(from)+"/", opening(to)+"/").Replace(string(data)))
}
