# From the operations in jira.js 5.4.0, which follows Atlassian's OpenAPI files for Jira Cloud (versions 2
# and 3), Jira Software and Jira Service Management.
# Judgement calls: issues have no trash, so deleting one is tier 2; a comment or an attachment is tier 1.
# Expressions cannot change anything, so evaluating one is a read.
# OAuth apps call the same paths under /ex/jira/{cloud}. Reads spell that out; the rest start with **.
description: Jira Cloud's platform, Software and Service Management APIs
hosts: ["*.atlassian.net", "*.jira.com", api.atlassian.com]
rules:
  - name: search
    match:
      method: POST
      path:
        - "/rest/api/{version}/search"
        - "/ex/jira/{cloud}/rest/api/{version}/search"
        - "/rest/api/{version}/search/jql"
        - "/ex/jira/{cloud}/rest/api/{version}/search/jql"
        - "/rest/api/{version}/search/id"
        - "/ex/jira/{cloud}/rest/api/{version}/search/id"
        - "/rest/api/{version}/search/approximate-count"
        - "/ex/jira/{cloud}/rest/api/{version}/search/approximate-count"
        - "/rest/api/{version}/jql/autocompletedata"
        - "/ex/jira/{cloud}/rest/api/{version}/jql/autocompletedata"
        - "/rest/api/{version}/jql/match"
        - "/ex/jira/{cloud}/rest/api/{version}/jql/match"
        - "/rest/api/{version}/jql/parse"
        - "/ex/jira/{cloud}/rest/api/{version}/jql/parse"
        - "/rest/api/{version}/jql/pdcleaner"
        - "/ex/jira/{cloud}/rest/api/{version}/jql/pdcleaner"
        - "/rest/api/{version}/jql/sanitize"
        - "/ex/jira/{cloud}/rest/api/{version}/jql/sanitize"
        - "/rest/api/{version}/jql/function/computation/search"
        - "/ex/jira/{cloud}/rest/api/{version}/jql/function/computation/search"
        - "/rest/api/{version}/expression/analyse"
        - "/ex/jira/{cloud}/rest/api/{version}/expression/analyse"
        - "/rest/api/{version}/expression/eval"
        - "/ex/jira/{cloud}/rest/api/{version}/expression/eval"
        - "/rest/api/{version}/expression/evaluate"
        - "/ex/jira/{cloud}/rest/api/{version}/expression/evaluate"
    tier: 0
    effect: read
  - name: fetch
    match:
      method: POST
      path:
        - "/rest/api/{version}/issue/bulkfetch"
        - "/ex/jira/{cloud}/rest/api/{version}/issue/bulkfetch"
        - "/rest/api/{version}/issue/watching"
        - "/ex/jira/{cloud}/rest/api/{version}/issue/watching"
        - "/rest/api/{version}/issue/{issue}/changelog/list"
        - "/ex/jira/{cloud}/rest/api/{version}/issue/{issue}/changelog/list"
        - "/rest/api/{version}/changelog/bulkfetch"
        - "/ex/jira/{cloud}/rest/api/{version}/changelog/bulkfetch"
        - "/rest/api/{version}/comment/list"
        - "/ex/jira/{cloud}/rest/api/{version}/comment/list"
        - "/rest/api/{version}/worklog/list"
        - "/ex/jira/{cloud}/rest/api/{version}/worklog/list"
        - "/rest/api/{version}/permissions/check"
        - "/ex/jira/{cloud}/rest/api/{version}/permissions/check"
        - "/rest/api/{version}/permissions/project"
        - "/ex/jira/{cloud}/rest/api/{version}/permissions/project"
        - "/rest/api/{version}/app/field/context/configuration/list"
        - "/ex/jira/{cloud}/rest/api/{version}/app/field/context/configuration/list"
        - "/rest/api/{version}/field/{field}/context/mapping"
        - "/ex/jira/{cloud}/rest/api/{version}/field/{field}/context/mapping"
        - "/rest/api/{version}/priorityscheme/mappings"
        - "/ex/jira/{cloud}/rest/api/{version}/priorityscheme/mappings"
        - "/rest/api/{version}/workflow/history"
        - "/ex/jira/{cloud}/rest/api/{version}/workflow/history"
        - "/rest/api/{version}/workflow/history/list"
        - "/ex/jira/{cloud}/rest/api/{version}/workflow/history/list"
        - "/rest/api/{version}/workflows"
        - "/ex/jira/{cloud}/rest/api/{version}/workflows"
        - "/rest/api/{version}/workflows/preview"
        - "/ex/jira/{cloud}/rest/api/{version}/workflows/preview"
        - "/rest/api/{version}/workflows/create/validation"
        - "/ex/jira/{cloud}/rest/api/{version}/workflows/create/validation"
        - "/rest/api/{version}/workflows/update/validation"
        - "/ex/jira/{cloud}/rest/api/{version}/workflows/update/validation"
        - "/rest/api/{version}/workflowscheme/read"
        - "/ex/jira/{cloud}/rest/api/{version}/workflowscheme/read"
        - "/rest/api/{version}/workflowscheme/update/mappings"
        - "/ex/jira/{cloud}/rest/api/{version}/workflowscheme/update/mappings"
        - "/rest/atlassian-connect/1/migration/workflow/rule/search"
        - "/ex/jira/{cloud}/rest/atlassian-connect/1/migration/workflow/rule/search"
        - "/rest/internal/api/latest/worklog/bulk"
        - "/ex/jira/{cloud}/rest/internal/api/latest/worklog/bulk"
    tier: 0
    effect: read

  # Deletion that is bulk or cannot be undone
  - name: delete-issue
    match: {method: DELETE, path: "/**/rest/api/{version}/issue/{issue}"}
    tier: 2
    effect: destroy
    summary: Delete {issue} for good
    preview: {before: "{path}?fields=summary,subtasks", current: response.fields, name: response.key}
  - name: delete-issues
    match: {method: POST, path: "/**/rest/api/{version}/bulk/issues/delete"}
    tier: 2
    effect: destroy
    summary: "Delete {size(body.selectedIssueIdsOrKeys)} issues for good: {body.selectedIssueIdsOrKeys}"
    preview: {count: size(body.selectedIssueIdsOrKeys), sample: body.selectedIssueIdsOrKeys, noun: issues}
  - name: delete-project
    match:
      method: [DELETE, POST]
      path: ["/**/rest/api/{version}/project/{project}", "/**/rest/api/{version}/project/{project}/delete"]
    tier: 2
    effect: destroy
    summary: Delete the project {project} and all its issues
  - name: delete-for-good
    match:
      method: DELETE
      path:
        - "/**/rest/api/{version}/user"
        - "/**/rest/api/{version}/group"
        - "/**/rest/api/{version}/role/{id}"
        - "/**/rest/api/{version}/field/{id}"
        - "/**/rest/api/{version}/field/{id}/context/{context}"
        - "/**/rest/api/{version}/field/{id}/**/option/{option}/issue"
        - "/**/rest/api/{version}/issue/properties/{key}"
        - "/**/rest/api/{version}/issue/{issue}/worklog"
        - "/**/rest/api/{version}/issuetype/{id}"
        - "/**/rest/api/{version}/issuesecurityschemes/{id}"
        - "/**/rest/api/{version}/issuesecurityschemes/{id}/level/{level}"
        - "/**/rest/api/{version}/permissionscheme/{id}"
        - "/**/rest/api/{version}/statuses"
        - "/**/rest/api/{version}/workflow/{id}"
        - "/**/rest/api/{version}/workflowscheme/{id}"
        - "/**/rest/agile/{version}/board/{id}"
        - "/**/rest/agile/{version}/sprint/{id}"
        - "/**/rest/devinfo/{version}/repository/{id}"
        - "/**/rest/servicedeskapi/organization/{id}"
        - "/**/rest/servicedeskapi/servicedesk/{desk}/requesttype/{id}"
        - "/**/rest/{product}/{version}/bulkByProperties"
        - "/**/rest/{product}/{version}/linkedWorkspaces/bulk"
    tier: 2
    effect: destroy
  - name: redact
    match: {method: POST, path: "/**/rest/api/{version}/redact"}
    tier: 2
    effect: destroy
  - name: archive-by-query
    match: {method: POST, path: "/**/rest/api/{version}/issue/archive"}
    tier: 2
    effect: destroy
    summary: Archive every issue that matches {body.jql}

  # Access
  - name: add-user
    match: {method: POST, path: "/**/rest/api/{version}/user"}
    tier: 2
    effect: grant
    summary: Give {body.emailAddress} an account
  - name: add-to-group
    match: {method: POST, path: "/**/rest/api/{version}/group/user"}
    tier: 2
    effect: grant
    summary:
      - Add {body.accountId} to the group {query.groupname}
      - Add {body.accountId} to the group {query.groupId}
  - name: grant-access
    match:
      method: [POST, PUT]
      path:
        - "/**/rest/api/{version}/project/{project}/role/{role}"
        - "/**/rest/api/{version}/project/{project}/permissionscheme"
        - "/**/rest/api/{version}/role/{role}/actors"
        - "/**/rest/api/{version}/permissionscheme/**"
        - "/**/rest/api/{version}/issuesecurityschemes/**"
        - "/**/rest/api/{version}/filter/{filter}/permission"
        - "/**/rest/api/{version}/filter/{filter}/owner"
        - "/**/rest/api/{version}/filter/defaultShareScope"
        - "/**/rest/api/{version}/dashboard/bulk/edit"
        - "/**/rest/servicedeskapi/customer"
        - "/**/rest/servicedeskapi/organization/{id}/user"
        - "/**/rest/servicedeskapi/servicedesk/{desk}/customer"
        - "/**/rest/servicedeskapi/servicedesk/{desk}/organization"
    tier: 2
    effect: grant

  # Everyday writes
  - name: create-issue
    match: {method: POST, path: "/**/rest/api/{version}/issue"}
    summary: ["Create an issue in {body.fields.project.key}: {body.fields.summary}", "Create an issue: {body.fields.summary}"]
  - name: transition
    match: {method: POST, path: "/**/rest/api/{version}/issue/{issue}/transitions"}
    summary: Move {issue} through transition {body.transition.id}
  - name: comment
    match: {method: POST, path: "/**/rest/api/{version}/issue/{issue}/comment"}
    summary: Comment on {issue}
  - name: notify
    match: {method: POST, path: "/**/rest/api/{version}/issue/{issue}/notify"}
    effect: send
    summary: Send mail about {issue}
  - name: settings
    match:
      method: [POST, PUT]
      path:
        - "/**/rest/api/{version}/webhook/**"
        - "/**/rest/webhooks/**"
        - "/**/rest/api/{version}/application-properties/{key}"
        - "/**/rest/api/{version}/configuration/**"
    effect: config
  - name: edit-issue
    match: {method: PUT, path: "/**/rest/api/{version}/issue/{issue}"}
    preview:
      when: "!has(body.update)"
      before: "{path}"
      current: response.fields
      written: body.fields
      name: response.key

tests:
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/search/jql", body: {jql: "project = A"}}
    tier: 0
    effect: read
  - request: {method: POST, url: "https://api.atlassian.com/ex/jira/c1/rest/api/2/search", body: {jql: "project = A"}}
    tier: 0
    effect: read
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/issue/bulkfetch"}
    tier: 0
    effect: read
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/workflows"}
    tier: 0
    effect: read
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/workflows/update"}
    tier: 1
    effect: write
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/issue/bulk"}
    tier: 1
    effect: write
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/search/../issue", body: {jql: "project = A"}}
    tier: 1
    effect: write
  - request:
      method: POST
      url: "https://acme.atlassian.net/rest/api/3/issue"
      body: {fields: {project: {key: A}, summary: Bug}}
    tier: 1
    effect: write
    summary: "Create an issue in A: Bug"
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/issue/A-1/notify"}
    tier: 1
    effect: send
  - request: {method: DELETE, url: "https://acme.atlassian.net/rest/api/3/issue/A-1/comment/1"}
    tier: 1
    effect: destroy
  - request: {method: DELETE, url: "https://api.atlassian.com/ex/jira/c1/rest/api/2/issue/A-1"}
    tier: 2
    effect: destroy
    summary: Delete A-1 for good
  - request: {method: POST, url: "https://acme.atlassian.net/rest/api/3/project/A/delete"}
    tier: 2
    effect: destroy
  - request:
      method: POST
      url: "https://acme.atlassian.net/rest/api/latest/bulk/issues/delete"
      body: {selectedIssueIdsOrKeys: [A-1]}
    tier: 2
    effect: destroy
  - request:
      method: POST
      url: "https://acme.atlassian.net/rest/api/3/group/user?groupname=admins"
      body: {accountId: u1}
    tier: 2
    effect: grant
    summary: Add u1 to the group admins
  - request: {method: POST, url: "https://api.atlassian.com/ex/jira/c1/rest/api/2/project/A/role/1"}
    tier: 2
    effect: grant
