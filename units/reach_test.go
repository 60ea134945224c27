package units

import "testing"

func TestUnderOwnHost(t *testing.T) {
	for address, want := range map[string]string{
		"http://localhost:3000/app/":  "http://shop-v1-2.localhost:3000/app/",
		"http://127.0.0.1:3000":       "http://shop-v1-2.localhost:3000",
		"https://localhost:3000":      "https://localhost:3000",
		"http://admin.localhost:3000": "http://admin.localhost:3000",
		"http://shop.test:3000":       "http://shop.test:3000",
	} {
		if got := underOwnHost(address, "shop_v1.2"); got != want {
			t.Errorf("%s becomes %s, want %s", address, got, want)
		}
	}
}
