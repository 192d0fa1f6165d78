# From Gmail's discovery document (v1, revision 20261201).
# Judgement calls: deleting a message or a thread skips the trash, so it is tier 2; a draft or a label is
# tier 1. Delegation, forwarding and aliases hand mail or a name to someone else, so they are grants.
# The leading ** in a path stands for /upload and /resumable/upload.
description: The Gmail API
hosts: [gmail.googleapis.com, gmail.mtls.googleapis.com, content-gmail.googleapis.com, www.googleapis.com]
lenses:
  - {lens: batch, path: /batch/gmail/v1}
  - {lens: batch, host: [gmail.googleapis.com, gmail.mtls.googleapis.com], path: /batch}
  - lens: mail
    method: [POST, PUT]
    path:
      - "/**/gmail/v1/users/{user}/messages/send"
      - "/**/gmail/v1/users/{user}/drafts/send"
method_override: X-HTTP-Method-Override
secrets: [pkcs12, encryptedKeyPassword, kaclsData]
rules:
  # It is empty and sends nothing. The mail comes in the next call, where a person can read it.
  - name: open-mail-upload
    match: {method: POST, path: ["/upload/gmail/v1/users/{user}/messages/send", "/resumable/upload/gmail/v1/users/{user}/messages/send"]}
    when: >-
      body_size <= 2 && has(query.uploadType) && query.uploadType == 'resumable'
      && query.all(name, name in ['uploadType', 'alt', 'prettyPrint'])
    tier: 0
    effect: write
  - name: send
    match: {path: "/**/gmail/v1/users/{user}/messages/send"}
    tier: 1
    effect: send
    # It decides whose mailbox sends, so another one is another request.
    secrets: [upload_id]
  - name: send-draft
    match: {path: "/**/gmail/v1/users/{user}/drafts/send"}
    tier: 1
    effect: send
    summary: ["Send a draft to {args.to}: {args.subject}", "Send the draft {body.id}"]
  - name: delete-messages
    match: {method: POST, path: "/**/gmail/v1/users/{user}/messages/batchDelete"}
    tier: 2
    effect: destroy
    summary: Delete {size(body.ids)} messages for good
    preview: &messages {count: size(body.ids), sample: body.ids, noun: messages}
  - name: delete-message
    match: {method: DELETE, path: "/**/gmail/v1/users/{user}/messages/{id}"}
    tier: 2
    effect: destroy
    summary: Delete the message {id} for good
  - name: delete-thread
    match: {method: DELETE, path: "/**/gmail/v1/users/{user}/threads/{id}"}
    tier: 2
    effect: destroy
    summary: Delete every message of the thread {id} for good
  - name: trash-messages
    match: {method: POST, path: "/**/gmail/v1/users/{user}/messages/batchModify"}
    when: "['addLabelIds', 'add_label_ids'].exists(key, key in params && params[key].exists(l, l in ['TRASH', 'SPAM']))"
    tier: 2
    effect: destroy
    summary: Move {size(body.ids)} messages to the trash or to spam
    preview: *messages
  - name: trash
    match: {method: POST, path: "/**/gmail/v1/users/{user}/{kind}/{id}/trash"}
    effect: destroy
    summary: Move {id} to the trash
  - name: obliterate-key
    match: {method: POST, path: "/**/gmail/v1/users/{user}/settings/cse/keypairs/{id}:obliterate"}
    tier: 2
    effect: destroy
    summary: Destroy the key pair {id}, so that mail encrypted with it can never be read
  - name: delete-identity
    match: {method: DELETE, path: "/**/gmail/v1/users/{user}/settings/cse/identities/{address}"}
    tier: 2
    effect: destroy
  - name: delegate
    match: {method: POST, path: "/**/gmail/v1/users/{user}/settings/delegates"}
    tier: 2
    effect: grant
    summary: Let {body.delegateEmail} read, send and delete this account's mail
  - name: forwarding-address
    match: {method: POST, path: "/**/gmail/v1/users/{user}/settings/forwardingAddresses"}
    tier: 2
    effect: grant
    summary: Allow mail to be forwarded to {body.forwardingEmail}
  - name: forward-all
    match: {method: PUT, path: "/**/gmail/v1/users/{user}/settings/autoForwarding"}
    when: has(params.enabled) && flag(params.enabled)
    tier: 2
    effect: grant
    summary: Forward all new mail to {body.emailAddress}
  - name: forwarding-filter
    match: {method: POST, path: "/**/gmail/v1/users/{user}/settings/filters"}
    when: "'action.forward' in params || (has(params.action) && has(params.action.forward))"
    tier: 2
    effect: grant
    summary: Forward matching mail to {body.action.forward}
  - name: alias
    match:
      method: [POST, PUT, PATCH]
      path: ["/**/gmail/v1/users/{user}/settings/sendAs", "/**/gmail/v1/users/{user}/settings/sendAs/{address}"]
    when: method == 'POST' || has(body.smtpMsa) || has(body.smtp_msa)
    tier: 2
    effect: grant
    summary: Allow mail to be sent as {body.sendAsEmail}
  - name: upload
    # An upload writes, whatever method its override header names.
    match: {method: [GET, HEAD], path: ["/upload/**", "/resumable/upload/**"]}
    tier: 1
    effect: write
  - name: settings
    match:
      method: [POST, PUT, PATCH]
      path: ["/**/gmail/v1/users/{user}/settings/**", "/**/gmail/v1/users/{user}/watch", "/**/gmail/v1/users/{user}/stop"]
    effect: config
tests:
  - request: {method: GET, url: "https://gmail.googleapis.com/gmail/v1/users/me/messages?q=invoice"}
    tier: 0
    effect: read
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/messages"
      headers: {content-type: "application/x-www-form-urlencoded", x-http-method-override: GET}
      body: "q=invoice"
    tier: 0
    effect: read
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/messages/m1"
      headers: {x-http-method-override: DELETE}
    tier: 2
    effect: destroy
    summary: Delete the message m1 for good
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/messages/send"
      body: {raw: "VG86IGJ1eWVyQGV4YW1wbGUuY29tDQpTdWJqZWN0OiBIaQ0KDQpIZWxsbw=="}
    tier: 1
    effect: send
  - request:
      method: POST
      url: "https://www.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType=media"
      headers: {content-type: "message/rfc822"}
      body: "To: buyer@example.com\r\nSubject: Hi\r\n\r\nHello"
    tier: 1
    effect: send
  - request:
      method: POST
      url: "https://gmail.googleapis.com/upload/gmail/v1/users/me/messages"
      headers: {x-http-method-override: GET}
      body: "To: buyer@example.com\r\nSubject: Hi\r\n\r\nHello"
    tier: 1
    effect: write
  - request: {method: POST, url: "https://gmail.googleapis.com/gmail/v1/users/me/drafts/send", body: {id: d1}}
    tier: 1
    effect: send
    summary: Send the draft d1
  - request: {method: POST, url: "https://gmail.googleapis.com/gmail/v1/users/me/messages/m1/trash"}
    tier: 1
    effect: destroy
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/messages/batchDelete"
      body: {ids: [a, b]}
    tier: 2
    effect: destroy
    summary: Delete 2 messages for good
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/messages/batchModify"
      body: {ids: [a], addLabelIds: [STARRED]}
    tier: 1
    effect: write
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/messages/batchModify"
      body: {ids: [a], addLabelIds: [TRASH]}
    tier: 2
    effect: destroy
  - request:
      method: POST
      url: "https://gmail.googleapis.com/batch"
      headers: {content-type: "multipart/mixed; boundary=b"}
      body: "--b\r\nContent-Type: application/http\r\n\r\nGET /gmail/v1/users/me/messages/m1 HTTP/1.1\r\n\r\n--b--\r\n"
    tier: 0
    effect: read
  - request:
      method: POST
      url: "https://www.googleapis.com/batch/gmail/v1"
      headers: {content-type: "multipart/mixed; boundary=b"}
      body: "--b\r\nContent-Type: application/http\r\n\r\nGET /gmail/v1/users/me/labels HTTP/1.1\r\n\r\n--b\r\nContent-Type: application/http\r\n\r\nDELETE /gmail/v1/users/me/threads/t1 HTTP/1.1\r\n\r\n--b--\r\n"
    tier: 2
    effect: destroy
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/settings/filters"
      body: {action: {addLabelIds: [STARRED]}}
    tier: 1
    effect: config
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/settings/filters"
      body: {action: {forward: "buyer@example.com"}}
    tier: 2
    effect: grant
    summary: "Forward matching mail to buyer@example.com"
  - request:
      method: PUT
      url: "https://gmail.googleapis.com/gmail/v1/users/me/settings/autoForwarding"
      body: {enabled: true, emailAddress: "buyer@example.com"}
    tier: 2
    effect: grant
  - request:
      method: POST
      url: "https://gmail.googleapis.com/gmail/v1/users/me/settings/delegates"
      body: {delegateEmail: "buyer@example.com"}
    tier: 2
    effect: grant
  - request: {method: POST, url: "https://gmail.googleapis.com/gmail/v1/users/me/settings/cse/keypairs/k1:obliterate"}
    tier: 2
    effect: destroy
  - request: {method: POST, url: "https://gmail.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType=resumable&alt=json"}
    tier: 0
    effect: write
  - request:
      method: POST
      url: "https://gmail.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType=resumable"
      body: {raw: "VG86IGJ1eWVyQGV4YW1wbGUuY29tDQpTdWJqZWN0OiBIaQ0KDQpIZWxsbw=="}
    tier: 1
  - name: The call that finishes an upload which has all its bytes
    request: {method: POST, url: "https://gmail.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType=resumable&upload_id=u1"}
    tier: 1
  - request:
      method: PUT
      url: "https://gmail.googleapis.com/upload/gmail/v1/users/me/messages/send?uploadType=resumable&upload_id=u1"
      headers: {content-type: "message/rfc822"}
      body: "To: buyer@example.com\r\nSubject: Hi\r\n\r\nHello"
    tier: 1
    effect: send
