package scaffold

import "path/filepath"

// rails detects a Rails application. An engine has bin/rails too, but no config/application.rb.
func (d *detector) rails(dir string) {
	if !isFile(filepath.Join(dir, "bin/rails")) || !isFile(filepath.Join(dir, "config/application.rb")) {
		return
	}
	a := d.newApp(dir, railsApp)
	a.settings = readSources(dir, "config/database.yml", "config/cable.yml", "config/environments/development.rb",
		"config/initializers/cors.rb", "config/initializers/redis.rb", "config/initializers/sidekiq.rb")
	if isFile(filepath.Join(dir, "config/database.yml")) {
		// Unlike db:migrate, it also creates the database that a new worktree lacks.
		a.migration = d.addTask(dir, "bin/rails db:prepare", "migrate")
	}
	server := d.add(dir, "bin/rails server -p $PORT", d.serverNames(dir, "web", "rails")...)
	server.serveHTTP(3000)
	a.servers = append(a.servers, server)
}
