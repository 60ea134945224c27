package mcp

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kranz/translate/config"
	"kranz/translate/describe"
	configschema "kranz/translate/schema"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/words"
)

const (
	scheme   = "kranz://"
	mimeType = "application/json"
)

// allResources returns the resources. Each is a tool that is called with no argument but runtime.
func allResources() []tool {
	as := func(name, description string, t tool) tool {
		t.name, t.description = name, description
		return t
	}
	return []tool{
		as("runtimes", "The live runtimes, as the runtimes tool lists them.", runtimesTool()),
		define(about{name: "capabilities", needs: nothing, description: "What this server offers, and how it finds a runtime."}, readCapabilities),
		define(about{name: "schema", needs: nothing, description: "The JSON Schema of kranz.yaml, and so of a service's definition."}, readSchema),
		define(about{name: "session", description: "The runtime's identity and configuration generation."}, readSession),
		define(about{name: "config", description: "The configuration in force, with secrets redacted, and its files."}, readConfig),
		as("services", "Every service, as the status tool shows it.", statusTool()),
		as("actions", "Every action, as the action_list tool shows it.", actionListTool()),
		define(about{name: "tags", description: "The names of the services that have each tag."}, readTags),
		as("runs", "The newest runs, as the runs tool lists them.", runsTool()),
		as("graph", "Services, groups and actions, as the graph tool shows them.", graphTool()),
	}
}

func (b *bridge) addResources(s *server.MCPServer) {
	for _, r := range allResources() {
		read := func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			var arguments []byte
			if runtime, ok := request.Params.Arguments["runtime"].([]string); ok {
				arguments = encode(hintArguments{Runtime: strings.Join(runtime, ",")})
			}
			c, end := b.begin(ctx, "", nil)
			defer end()
			data, err := r.run(ctx, c, arguments)
			text, _, err := c.answer(ctx, data, err, mcp.MethodResourcesRead, forwarded{URI: request.Params.URI})
			return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, MIMEType: mimeType, Text: string(text)}}, err
		}
		s.AddResource(mcp.NewResource(scheme+r.name, r.name, mcp.WithResourceDescription(r.description), mcp.WithMIMEType(mimeType)), read)
		if r.needs != nothing {
			s.AddResourceTemplate(mcp.NewResourceTemplate(scheme+"runtimes/{runtime}/"+r.name, r.name,
				mcp.WithTemplateDescription(r.description), mcp.WithTemplateMIMEType(mimeType)), read)
		}
	}
}

type capabilities struct {
	Transport string   `json:"transport"`
	Tools     []string `json:"tools"`
	Resources []string `json:"resources"`
	// Unavailable is what no tool does, and then the tools that --read-only withholds.
	Unavailable []string `json:"unavailable"`
	// Addressing is per_call or pinned.
	Addressing string `json:"addressing"`
}

func readCapabilities(_ context.Context, c *call, _ struct{}) (*capabilities, error) {
	answer := &capabilities{
		Transport: "stdio", Addressing: "per_call",
		Unavailable: []string{"interactive_actions", "stop_all", "force_down", "kill_foreign_process"},
	}
	if c.home.pinned {
		answer.Addressing = "pinned"
	}
	for _, t := range allTools(false) {
		if c.offered(t.name) != nil {
			answer.Tools = append(answer.Tools, t.name)
		} else {
			answer.Unavailable = append(answer.Unavailable, t.name)
		}
	}
	answer.Resources = lists.Map(allResources(), func(r tool) string { return scheme + r.name })
	return answer, nil
}

// configSchema is a document, and so the one answer that is never cut.
type configSchema struct{ json.RawMessage }

func readSchema(context.Context, *call, struct{}) (*configSchema, error) {
	return &configSchema{configschema.JSON()}, nil
}

type sessionResource struct {
	Identity        *identity `json:"identity"`
	Generation      int       `json:"generation"`
	LoadedAt        time.Time `json:"loaded_at"`
	LastReloadError string    `json:"last_reload_error"`
}

func readSession(_ context.Context, c *call, _ scoped) (*sessionResource, error) {
	return &sessionResource{c.identity(), c.session.Generation, c.session.LoadedAt, c.session.LastReloadError}, nil
}

type configResource struct {
	Effective       json.RawMessage     `json:"effective"`
	Diagnostics     []config.Diagnostic `json:"diagnostics"`
	LastReloadError string              `json:"last_reload_error"`
	Provenance      provenance          `json:"provenance"`
}

type provenance struct {
	ConfigPaths []string      `json:"config_paths"`
	WatchPaths  []string      `json:"watch_paths"`
	Source      config.Format `json:"source"`
}

func readConfig(ctx context.Context, c *call, _ scoped) (*configResource, error) {
	project, err := c.project.Config(ctx)
	if err != nil {
		return nil, err
	}
	files := provenance{Source: project.Format, ConfigPaths: lists.Map(project.Sources, func(s config.Source) string { return s.Path })}
	answer := &configResource{LastReloadError: clip(c.session.LastReloadError, maxMessageText)}
	c.inHalf(func() {
		answer.Diagnostics = fitHalf(c, project.Diagnostics, "diagnostics")
		files.ConfigPaths = fitHalf(c, files.ConfigPaths, "files")
		files.WatchPaths = fit(c, project.WatchPaths, "watched paths")
	})
	answer.Provenance = files
	answer.Effective, err = c.effective(describe.Project(project))
	return answer, err
}

// effective bounds a project's document. It cuts the JSON and not the project,
// because what is secret in one service may depend on another's action.
func (c *call) effective(project describe.Document) (json.RawMessage, error) {
	whole, err := words.AppendJSON(nil, project)
	if err != nil || len(whole) <= c.room() {
		return whole, err
	}
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(whole, &sections); err != nil {
		return nil, err
	}
	for _, name := range []string{"action_groups", "services"} {
		var entries map[string]json.RawMessage
		if json.Unmarshal(sections[name], &entries) == nil { // else the project has none
			sections[name] = encode(fitMap(c, entries, name))
		}
	}
	return encode(sections), nil
}

func readTags(ctx context.Context, c *call, _ scoped) (map[string][]string, error) {
	project, err := c.project.Config(ctx)
	if err != nil {
		return nil, err
	}
	return fitMap(c, plan.Tags(project), "tags"), nil
}
