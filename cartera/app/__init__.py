"""The service. Each feature is a folder: routes, schemas, a service, tables and heavy work."""
