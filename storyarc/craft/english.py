"""What a stemmer does not know about English."""

_STOP_WORDS = """
    a about above across after again against ago all almost along already also although always am among an
    and another any anyone anything anyway are around as at away back be because been before behind being
    below beside between both but by came can cannot come comes could did do does doing done down during each
    either else enough even ever every everyone everything few for from get gets getting go goes going gone
    got had has have having he her here hers herself him himself his how however i if in instead into is it
    its itself just least less let lets made make makes many may maybe me might more most much must my myself
    near neither never next no nobody none nor not nothing now of off often on once one only onto or other
    others our ours out over own perhaps please put quite rather really said same say says shall she should
    since so some someone something somewhere soon still such than that the their theirs them themselves then
    there these they thing things this those though through till to too toward towards tried tries try under
    unless until up upon us very was we went were what whatever when whenever where whether which while who
    whoever whom whose why will with within without would yes yet you your yours yourself
"""

# Forms that are as often another word ("rose", "bit", "left", "wound") are not listed.
_IRREGULAR = """
    bear:borne beat:beaten begin:began,begun bend:bent bind:bound bite:bitten bleed:bled blow:blew,blown
    born:birth break:broke,broken breed:bred bring:brought build:built burn:burnt buy:bought catch:caught
    child:children choose:chose,chosen cling:clung creep:crept deal:dealt die:dead,death,deaths dig:dug
    draw:drew,drawn dream:dreamt drink:drank,drunk drive:drove,driven dwarf:dwarves eat:ate,eaten elf:elves
    fall:fell,fallen feed:fed feel:felt fight:fought find:found flee:fled fly:flew,flown foot:feet
    forbid:forbade,forbidden forget:forgot,forgotten forgive:forgave,forgiven freeze:froze,frozen
    give:gave,given goose:geese grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held hoof:hooves
    keep:kept kneel:knelt knife:knives know:knew,known lay:laid lead:led lend:lent lie:liar,liars light:lit
    loaf:loaves lose:lost,loss man:men marry:marriage mean:meant meet:met mouse:mice ox:oxen pay:paid
    prove:proof,proven ride:rode,ridden ring:rang run:ran see:saw,seen seek:sought sell:sold,sale send:sent
    sew:sewn shake:shook,shaken shelf:shelves shine:shone shoot:shot show:shown sing:sang,sung,song,songs
    sink:sank,sunk,sunken sit:sat slay:slew,slain sleep:slept,asleep speak:spoke,spoken,speech spend:spent
    spin:spun stand:stood steal:stole,stolen,theft,thief,thieves sting:stung strike:struck swear:swore,sworn
    sweep:swept swim:swam,swum take:took,taken teach:taught tear:tore,torn tell:told think:thought
    throw:threw,thrown tooth:teeth wake:woke,woken,awake wear:wore,worn weave:wove,woven weep:wept wife:wives
    win:won wolf:wolves woman:women write:wrote,written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
BASE_FORMS = {
    form: base for base, forms in (row.split(":") for row in _IRREGULAR.split()) for form in forms.split(",")
}
