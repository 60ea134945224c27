# kranz's own watch, around Sinatra on Puma.
stories:
  - service: web
    code:
      file: app.rb
      good: PRICE = 3
      broken: PRICE = (3
      still_broken: PRICE = cost
    handler:
      file: app.rb
      get: /order
      good: count = 2
      broken: 'count = {}.fetch(:count)'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: puma --bind tcp://127.0.0.1:$PORT
        ports: [auto]
        watch: {paths: [app.rb]}
  config.ru: |
    require_relative "app"
    run Sinatra::Application
  app.rb: |
    require "sinatra"

    PRICE = 3

    get "/order" do
      count = 2
      (count * PRICE).to_s
    end
