# Written from the Bot API's methods, as generated into aiogram 3.31.
#
# - Any method works by GET or POST and in any letter case, so the reads are listed, names are
#   compared in lower case, and all else is held. Each list is one string: a name that is a string
#   of its own would leave the rule unsure whenever the path spells it in another case.
# - getUpdates marks earlier updates as seen, but is how a bot reads, so it is a read. With a
#   negative offset it discards updates that were never seen, and is held.
# - An invoice only asks for money and is tier 1. Spending or refunding Stars is tier 2.
description: The Telegram Bot API
hosts: [api.telegram.org]
secrets: [token, provider_token, secret_token]
expects: [Telegram bot token]
rules:
  - name: download
    match: {method: [GET, HEAD], path: "/file/bot{token}/**"}
    tier: 0
    effect: read
  - name: discard-updates
    match: &call
      path: ["/bot{token}/{call}", "/bot{token}/test/{call}"]
    when: call.matches('(?i)^getupdates$') && has(params.offset) && double(params.offset) < 0.0
    tier: 1
    effect: destroy
    summary: Discard all but the newest unread updates
  - name: read
    match: *call
    when: >-
      call.lowerAscii() in
      'getavailablegifts getbusinessaccountgifts getbusinessaccountstarbalance getbusinessconnection
      getchat getchatadministrators getchatgifts getchatmember getchatmembercount
      getchatmemberscount getchatmenubutton getcustomemojistickers getfile getforumtopiciconstickers
      getgamehighscores getmanagedbotaccesssettings getme getmycommands
      getmydefaultadministratorrights getmydescription getmyname getmyshortdescription
      getmystarbalance getstartransactions getstickerset getupdates getuserchatboosts getusergifts
      getuserpersonalchatmessages getuserprofileaudios getuserprofilephotos
      getwebhookinfo'.split(' ')
    tier: 0
    effect: read

  - name: move-money
    match: *call
    when: >-
      call.lowerAscii() in
      'answerprecheckoutquery approvesuggestedpost convertgifttostars giftpremiumsubscription
      refundstarpayment sendgift transferbusinessaccountstars transfergift upgradegift'.split(' ')
    tier: 2
    effect: pay
    summary:
      - Move {params.star_count} Stars with {call}
      - Move Stars to user {params.user_id} with {call}
      - Move money with {call}
  - name: promote
    match: *call
    when: call.matches('(?i)^promotechatmember$')
    tier: 2
    effect: grant
    summary:
      - Set the admin rights of user {params.user_id} in chat {params.chat_id}
      - Set a user's admin rights
  - name: grant-access
    match: *call
    when: >-
      call.lowerAscii() in
      'answerchatjoinrequestquery approvechatjoinrequest createchatinvitelink
      createchatsubscriptioninvitelink editchatinvitelink exportchatinvitelink getmanagedbottoken
      replacemanagedbottoken setchatpermissions setmanagedbotaccesssettings'.split(' ')
    tier: 2
    effect: grant
    summary: ["Give access to chat {params.chat_id} with {call}", "Give access with {call}"]
  - name: ban
    match: *call
    when: call.matches('(?i)^(ban|kick)chatmember$')
    tier: 2
    effect: destroy
    summary:
      - Ban user {params.user_id} from chat {params.chat_id}, which can delete all their messages
      - Ban a user
  - name: delete-many
    match: *call
    when: >-
      call.lowerAscii() in
      'deleteallmessagereactions deletebusinessmessages deleteforumtopic deletemessages
      deletestickerset'.split(' ')
      || call.matches('(?i)^(set|delete)webhook$')
      && has(params.drop_pending_updates) && flag(params.drop_pending_updates)
    tier: 2
    effect: destroy
    summary: ["Delete in bulk in chat {params.chat_id} with {call}", "Delete in bulk with {call}"]

  - name: send
    match: *call
    when: call.matches('(?i)^(send|forward|copy|answer|post|repost)')
    tier: 1
    effect: send
    summary:
      - "Message chat {params.chat_id}: {params.text}"
      - Send to chat {params.chat_id} with {call}
      - Send with {call}
  - name: webhook
    match: *call
    when: call.matches('(?i)^(set|delete)webhook$')
    tier: 1
    effect: config
    summary: ["Set the bot's webhook to {params.url}", Change the bot's webhook]
  - name: delete
    match: *call
    when: call.matches('(?i)^delete')
    tier: 1
    effect: destroy
    summary: ["Call {call} in chat {params.chat_id}", "Call {call}"]
  - name: write
    match: *call
    tier: 1
    effect: write
    summary: ["Call {call} in chat {params.chat_id}", "Call {call}"]
  # With no method in the path, the server takes it from a parameter, so this could be any call.
  - name: unnamed-method
    match: {path: "/bot{token}/**"}
    tier: 2
    effect: write
    summary: Call a method that the path does not name
tests:
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/getMe"}
    tier: 0
    effect: read
  - request:
      method: POST
      url: https://api.telegram.org/bot1:T/GETCHAT
      body: {chat_id: 5}
    tier: 0
    effect: read
  - request:
      method: POST
      url: https://api.telegram.org/bot1:T/getUpdates
      body: {offset: 71}
    tier: 0
    effect: read
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/getUpdates?offset=71"}
    tier: 0
    effect: read
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/getUpdates?offset=-1"}
    tier: 1
    effect: destroy
  - request: {method: GET, url: "https://api.telegram.org/file/bot1:T/photos/1.jpg"}
    tier: 0
    effect: read
  - request:
      method: POST
      url: https://api.telegram.org/bot1:T/sendMessage
      body: {chat_id: 5, text: Hello}
    tier: 1
    effect: send
    summary: "Message chat 5: Hello"
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/test/sEnDpHoTo?chat_id=5"}
    tier: 1
    effect: send
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/getMe/../leaveChat?chat_id=5"}
    tier: 2
    effect: write
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/?method=sendGift"}
    tier: 2
    effect: write
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/getSomethingNew"}
    tier: 1
    effect: write
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/getManagedBotToken?user_id=2"}
    tier: 2
    effect: grant
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/promotechatmember?chat_id=5&user_id=2"}
    tier: 2
    effect: grant
    summary: Set the admin rights of user 2 in chat 5
  - request:
      method: POST
      url: https://api.telegram.org/bot1:T/refundStarPayment
      body: {user_id: 2}
    tier: 2
    effect: pay
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/deleteMessage?chat_id=5&message_id=1"}
    tier: 1
    effect: destroy
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/deleteMessages?chat_id=5"}
    tier: 2
    effect: destroy
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/deleteWebhook"}
    tier: 1
    effect: config
  - request: {method: GET, url: "https://api.telegram.org/bot1:T/deleteWebhook?drop_pending_updates=true"}
    tier: 2
    effect: destroy
