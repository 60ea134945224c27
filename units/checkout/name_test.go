package checkout

import (
	"strings"
	"testing"

	"kranz/translate/config"
)

func TestATakenNameGetsASuffixFromTheDirectory(t *testing.T) {
	long := strings.Repeat("x", 63)
	taken := map[string]bool{"shop": true, "shop-copy": true, long: true}
	for _, tc := range []struct{ wanted, directory, want string }{
		{"blog", "/src/anything", "blog"},
		{"shop", "/src/Feature X", "shop-feature-x"},
		{"shop", "/src/shop-feature-x", "shop-feature-x"},
		{"shop", "/review/shop", "shop-review"},
		{"shop", "/src/copy", "shop-copy-2"},
		{long, "/src/other", long[:59]},
	} {
		if got := unusedName(tc.wanted, tc.directory, taken); got != tc.want || !config.ValidRuntimeName(got) {
			t.Errorf("%s in %s is %s, want %s", tc.wanted, tc.directory, got, tc.want)
		}
	}
}
