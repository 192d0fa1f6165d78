from openapi_spec_validator import validate


async def test_the_served_document_is_valid_openapi(api):
    document = (await api.get("/openapi.json")).json()

    validate(document)

    parameters = document["paths"]["/v1/holds"]["get"]["parameters"]
    names = {parameter["name"] for parameter in parameters}
    filters = {"state", "agent", "host", "tier", "grant", "rule", "approver", "since", "until"}
    assert names == filters | {"text", "order", "limit", "cursor"}
    assert not document["paths"]["/v1/kill"]["post"]["requestBody"]["required"]
    assert document["paths"]["/v1/resume"]["post"]["requestBody"]["required"]


async def test_the_document_describes_a_field_by_its_docstring(api):
    schemas = (await api.get("/openapi.json")).json()["components"]["schemas"]

    fields = schemas["HoldView"]["properties"]
    assert fields["waiting"]["description"] == "Whether a client is connected."
    assert "description" not in fields["tier"]
