# Django polls its files each second, and closes its port while they are broken.
group: quick
stories:
  - service: web
    code:
      file: views.py
      good: PRICE = 3
      broken: PRICE = (3
      still_broken: PRICE = cost
    handler:
      file: views.py
      get: /order
      good: count = 2
      broken: 'count = {}["count"]'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: django-admin runserver --pythonpath . --settings settings 127.0.0.1:$PORT
        ports: [auto]
  .gitignore: |
    __pycache__
  settings.py: |
    SECRET_KEY = "trial"
    DEBUG = True
    ROOT_URLCONF = "urls"
  urls.py: |
    from django.urls import path
    import views

    urlpatterns = [path("order", views.order)]
  views.py: |
    from django.http import HttpResponse

    PRICE = 3

    def order(request):
        count = 2
        return HttpResponse(str(count * PRICE))
