# With its cache, which Debian turns on, PHP runs the old code for two or three seconds after an edit.
stories:
  - service: web
    get: /
    code:
      file: index.php
      good: price = 3
      broken: price = (3
      still_broken: price = cost()
    handler:
      file: index.php
      get: /order
      good: count = 2
      broken: 'count = intdiv(2, 0)'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: php -d opcache.enable=1 -S 127.0.0.1:$PORT
        ports: [auto]
  index.php: |
    <?php
    $price = 3;
    if ($_SERVER["REQUEST_URI"] == "/order") {
        $count = 2;
        echo $count * $price;
    }
