package checkout

import (
	"slices"
	"testing"

	"kranz/translate/config"
	"kranz/translate/load"
)

func TestServiceOriginsTellDottedNamesApart(t *testing.T) {
	project := &config.Project{Services: []config.Service{{Name: "api"}, {Name: "api.v2"}}}
	origins := []load.Origin{{Field: "services.api.command"}, {Field: "services.api.v2.command"}, {Field: "project"}}
	for i, s := range project.Services {
		if got, err := ServiceOrigins(project, origins, s.Name); err != nil || !slices.Equal(got, origins[i:i+1]) {
			t.Errorf("%s: %v, %v", s.Name, got, err)
		}
	}
}
